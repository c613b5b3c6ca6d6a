// Folders, files, and the nodes that hold their blocks.

import { ask } from "./api.js";
import { h, update } from "./dom.js";
import { copies, count, date, number, size } from "./format.js";
import { SERIES } from "./job/model.js";
import { address, badge, empty, heading, pager, table } from "./parts.js";

const ROOT = "mr:/";
const NODES_SHOWN = 12;

/** @type {Page} */
export const filesPage = (root, query) => async () => {
  const [path, from] = [query.get("path") ?? ROOT, query.get("from") ?? "0"];
  const { own, entries, blocks, total, page } = await ask("files", { path, from });
  const about =
    own.type === "file"
      ? `${size(own.bytes)} in ${count(own.blocks, "block")}, ${copies(own.copies)} of each · ${date(own.modified)}`
      : count(total, "item");
  const listing = own.type === "file" ? blockTable(blocks, Number(from)) : entryTable(entries);
  update(
    root,
    heading(breadcrumbs(own.path), about),
    h("section.card", {}, total ? listing : empty(`This ${own.type} is empty.`)),
    pager({ from: Number(from), page, total }, (from) => address("files", { path, from })),
  );
  return "live";
};

/** @param {string} path */
const namesOf = (path) => path.slice(ROOT.length).split("/").filter(Boolean);

/** @param {string} path */
function breadcrumbs(path) {
  const names = namesOf(path);
  const crumbs = ["mr:", ...names].map((name, depth) => {
    const href = address("files", { path: ROOT + names.slice(0, depth).join("/") });
    return [h("a", { href }, name), (depth < names.length || !depth) && h("span.slash", {}, "/")];
  });
  return h("span.crumbs", {}, crumbs);
}

/** @param {Listing["entries"]} entries */
function entryTable(entries) {
  const rows = entries.map(({ entry, places }) => {
    const href = address("files", { path: entry.path });
    const link = h(`a.name.${entry.type}`, { href }, namesOf(entry.path).at(-1));
    if (entry.type === "folder") return [link, "", "", "", "", "", ""];
    const figures = [size(entry.bytes), number(entry.blocks), entry.copies, date(entry.modified)];
    return [link, badge(places.state), chips(places.nodes), ...figures];
  });
  return table(["Name", "State", "On nodes", ">Size", ">Blocks", ">Copies", ">Modified"], rows);
}

/**
 * @param {Listing["blocks"]} blocks
 * @param {number} from
 */
function blockTable(blocks, from) {
  const rows = blocks.map(({ hash, bytes, places }, index) => [
    number(from + index + 1),
    h("code.note", {}, hash.slice(0, 16)),
    badge(places.state),
    chips(places.nodes),
    size(bytes),
  ]);
  return table(["Block", "Hash", "State", "On nodes", ">Size"], rows);
}

/** @param {number[]} nodes */
function chips(nodes) {
  const shown = nodes.slice(0, NODES_SHOWN);
  return [
    shown.map((node) =>
      h("span.chip", { "--color": `var(--series-${(node - 1) % SERIES})` }, node),
    ),
    nodes.length > shown.length && ` and ${nodes.length - shown.length} more`,
  ];
}
