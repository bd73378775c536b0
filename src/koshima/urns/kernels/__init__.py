"""The compiled code of the urn model. Nothing here validates or allocates."""
