"""Gainly, a decision-tree workbench. The public interface is `gainly.core`."""
