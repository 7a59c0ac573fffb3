"""`check --fix`: the only code that writes to agent files. The daemon never imports it."""
