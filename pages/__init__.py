"""The pages of the app. They read widgets, call `gainly.core` and show the result."""
