"""The live view of the urn model, in a browser or a notebook."""
