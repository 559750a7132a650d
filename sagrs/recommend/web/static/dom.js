// Making elements. The catalogue's text only ever becomes text nodes.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const span = (className, ...children) => element("span", { className }, ...children);

export const count = (number) => number.toLocaleString("en");
