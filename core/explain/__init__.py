"""The working at a node, rules and distributions."""
