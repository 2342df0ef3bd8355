// Bring a refusal into sight, in case its control stands at the edge of a scrolled panel.
setTimeout(() => document.querySelector(".st-key-refusal")?.scrollIntoView({ block: "nearest" }), 100);
