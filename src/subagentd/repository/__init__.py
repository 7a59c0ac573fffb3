"""`check PATH...`: find a repository's packages and bundles, and judge each with the engine.

The result depends on the repository alone, and nothing in it is ever run.
"""
