// Hand a component to the library, which may still be loading.
export default function (component) {
  const show = () => window.showGainlyComponent(component);
  if (window.showGainlyComponent) show();
  else addEventListener("gainly-library", show, { once: true });
}
