// Choices are kept in the page's address, so Back, a reload and a shared link all restore them.

const split = () => location.hash.split("?");

export const chosen = (name) => new URLSearchParams(split()[1]).getAll(name);

export function keep(name, values) {
  const [path, search] = split();
  const query = new URLSearchParams(search);
  query.delete(name);
  for (const value of values) query.append(name, value);
  history.replaceState(null, "", query.size ? `${path}?${query}` : path);
}

/** A link to a page with these choices made. A list gives its name once for each value. */
export function linkWith(path, choices) {
  const pairs = Object.entries(choices).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => [name, value]),
  );
  return pairs.length ? `#${path}?${new URLSearchParams(pairs)}` : `#${path}`;
}

/** Picks the option with this value, if it is on offer. */
export function choose(control, value) {
  if ([...control.options].some((option) => option.value === value)) control.value = value;
}

/** Gives a control the value that the address has for it, if that is still on offer. */
export function restore(name, control) {
  const [value] = chosen(name);
  if (value === undefined) return;
  if (control.type === "checkbox") control.checked = value === "true";
  else if (control.options) choose(control, value);
  else control.value = value;
}

/** Ties controls to the address, by name. */
export function remember(controls) {
  for (const [name, control] of Object.entries(controls)) {
    restore(name, control);
    control.addEventListener("input", () =>
      keep(name, [control.type === "checkbox" ? control.checked : control.value]),
    );
  }
  return controls;
}

/** Ties checkboxes to one name, which lists the values of those that are ticked. */
export function rememberTicks(name, boxes) {
  const ticked = () => boxes.filter((box) => box.checked).map((box) => box.value);
  const values = chosen(name);
  for (const box of boxes) {
    if (values.length) box.checked = values.includes(box.value);
    // The empty value tells "none" from "not yet chosen".
    box.addEventListener("input", () => keep(name, ticked().length ? ticked() : [""]));
  }
  return ticked;
}
