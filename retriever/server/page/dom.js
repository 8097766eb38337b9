export const $ = (id) => document.getElementById(id);

// Children that are strings become text nodes, so no reply or persona is ever read as markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}
