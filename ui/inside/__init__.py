"""The Inside tab: the nodes and maps of a model, along its timeline."""
