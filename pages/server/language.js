// Set the page's language, which picks the fonts and the screen reader's voice. language.py calls this function.
// `upload` is the word on upload buttons: see streamlit_internals.css.
// If `cookie` names one, the language is kept in that cookie for a year.
({ language, cookie, upload }) => {
  document.documentElement.lang = language;
  document.documentElement.style.setProperty("--upload", JSON.stringify(upload));
  const isInSecureFrame = window.top !== window && isSecureContext;
  const attributes = isInSecureFrame ? "samesite=none; secure; partitioned" : "samesite=lax";
  if (cookie) document.cookie = `${cookie}=${language}; path=/; max-age=31536000; ${attributes}`;
}
