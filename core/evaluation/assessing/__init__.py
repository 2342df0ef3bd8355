"""How far a tree can be trusted: its yardsticks, its stability, and which of its splits hold."""
