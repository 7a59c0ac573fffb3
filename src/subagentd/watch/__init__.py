"""The only importer of watchfiles. It turns a list of folders into hints, and knows nothing of agents."""
