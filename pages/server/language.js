// The page's language picks the fonts and the screen reader's voice. See streamlit_internals.css for the word on upload buttons.
({ language, cookie, upload }) => {
  document.documentElement.lang = language;
  document.documentElement.style.setProperty("--upload", JSON.stringify(upload));
  const reach = window.top !== window && isSecureContext ? "samesite=none; secure; partitioned" : "samesite=lax";
  if (cookie) document.cookie = `${cookie}=${language}; path=/; max-age=31536000; ${reach}`;
}
