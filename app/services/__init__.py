"""Use cases that join the store, the plugins and the pipeline."""
