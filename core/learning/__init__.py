"""From integer codes to a grown and a pruned tree."""
