"""The wire: its types, its JSON-RPC envelope and its schema. No I/O happens here."""
