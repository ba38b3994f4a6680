// Small helpers for the document. Text goes in only as text.

export const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const element = (name, attributes = {}, ...children) => filled(document.createElement(name), attributes, children);

export const shape = (name, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

// unfold opens every folded section that a node is in.
export function unfold(node) {
  for (let fold = node.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

// onResize calls back with a node's width: once it is in view, and soon after each change.
export function onResize(node, draw) {
  const pause = 100; // milliseconds
  let drawn = 0;
  let timer;
  new ResizeObserver(() => {
    const width = node.clientWidth;
    clearTimeout(timer);
    if (width > 0 && width !== drawn) timer = setTimeout(() => draw((drawn = width)), drawn ? pause : 0);
  }).observe(node);
}
