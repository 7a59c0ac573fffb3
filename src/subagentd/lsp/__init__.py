"""The language server: an ordinary client of the daemon, which does all parsing, ranking and vetting of fixes.

Its only reading of a file is a small scanner (`positions`, `slots`) that finds names and the cursor's key.
"""
