// Builds pages from elements and text nodes. No string is ever parsed as markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Content */
/** @typedef {Record<string, string | number | undefined>} Attributes */

const SVG_TAGS = new Set(["svg", "path"]);

/**
 * @param {string} selector A tag and its classes, as in `div.card.wide`.
 * @param {Attributes} attributes Those that start with `--` are CSS properties.
 * @param {Content[]} content
 */
export function h(selector, attributes = {}, ...content) {
  const [tag, ...classes] = selector.split(".");
  const space = SVG_TAGS.has(tag) ? "2000/svg" : "1999/xhtml";
  const element = /** @type {HTMLElement} */ (
    document.createElementNS(`http://www.w3.org/${space}`, tag)
  );
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, String(value));
  }
  for (const node of nodesOf(content)) element.append(node);
  return element;
}

/**
 * Changes only what differs, so that an update keeps selection, focus and scrolling.
 * @param {Element} parent
 * @param {Content[]} content
 */
export function update(parent, ...content) {
  reconcile(parent, nodesOf(content));
}

/** @param {string} selector */
export function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @param {Content[]} content */
function nodesOf(content) {
  return content
    .flat(2)
    .filter((leaf) => leaf || leaf === 0)
    .map((leaf) => (leaf instanceof Node ? leaf : new Text(String(leaf))));
}

/**
 * @param {Element} parent
 * @param {Node[]} wanted
 */
function reconcile(parent, wanted) {
  const present = [...parent.childNodes];
  for (const surplus of present.slice(wanted.length)) surplus.remove();
  wanted.forEach((node, index) => {
    const old = present[index];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old.nodeName === node.nodeName && node instanceof Element) {
      copyAttributes(/** @type {HTMLElement} */ (node), /** @type {HTMLElement} */ (old));
      reconcile(/** @type {Element} */ (old), [...node.childNodes]);
    } else old.replaceWith(node);
  });
}

/**
 * @param {HTMLElement} from
 * @param {HTMLElement} to
 */
function copyAttributes(from, to) {
  for (const name of to.getAttributeNames()) {
    if (!from.hasAttribute(name)) to.removeAttribute(name);
  }
  for (const { name, value } of from.attributes) {
    // The page's policy forbids styles as attributes.
    if (name === "style") to.style.cssText = value;
    else if (to.getAttribute(name) !== value) to.setAttribute(name, value);
  }
}
