"""The machine that Gainly runs on: its limits, settings, processes and log."""
