// Making elements. The catalogue's text only ever becomes text nodes.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const span = (className, ...children) => element("span", { className }, ...children);

export const count = (number) => number.toLocaleString("en");

const drawn = new WeakMap(); // what each element shows, as JSON

// What has not changed is left alone: new children would lose the focus, or a click under way.
export function redraw(target, content, children) {
  const json = JSON.stringify(content);
  if (drawn.get(target) === json) return;
  drawn.set(target, json);
  target.replaceChildren(...children());
}
