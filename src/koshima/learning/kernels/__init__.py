"""The compiled code of the EWA model. Nothing here validates or allocates."""
