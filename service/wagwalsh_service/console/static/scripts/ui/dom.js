// Builds elements. Strings only ever become text nodes, so no user's text can become markup.

/**
 * h("a.button.primary", { href }, "Open"). The properties are optional. Names with a hyphen are
 * attributes, and `style` is an object of CSS properties. Children may be nested in arrays.
 */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const { style = {}, ...properties } = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes);
  fill(element, rest);
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

/** Replaces an element's children, leaving out those that a condition turned off. */
export function fill(element, ...children) {
  const isShown = (child) => child !== null && child !== undefined && child !== false;
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

let lastId = 0;

export const newId = () => `part-${++lastId}`;

/** The server's messages put the names of options and calls in backticks. Elements pass through. */
export function withCode(message) {
  if (Array.isArray(message)) return message.map(withCode);
  if (typeof message !== "string") return message;
  return message
    .split(/`((?:GET )?[\w.,/]+)`/)
    .map((part, at) => (at % 2 ? h("code", part) : part));
}
