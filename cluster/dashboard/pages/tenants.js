// What each tenant uses of its quotas. The cluster tells all but the admin only of themselves.

import { ask } from "./api.js";
import { h, update } from "./dom.js";
import { duration, number, size } from "./format.js";
import { badge, card, gauge, heading } from "./parts.js";

/** @type {[quota: string, label: string, show: (amount: number) => string][]} */
const QUOTAS = [
  ["storage", "Storage", size],
  ["files", "Files", number],
  ["scratch", "Scratch on a node", size],
  ["memory", "Memory", size],
  ["slots", "Slots", number],
  ["jobs", "Jobs", number],
  ["cpu_time", "Task time today", (seconds) => (seconds ? duration(seconds * 1000) : "0 s")],
  ["requests", "Requests a second", number],
];

/** @type {Page} */
export const tenantsPage = (root) => async () => {
  const tenants = await ask("tenants");
  update(root, heading("Tenants", "What is in use, against each quota"), tenants.map(tenantCard));
  return "live";
};

/** @param {Tenant} tenant */
function tenantCard({ name, weight, revoked, used, quotas, shares }) {
  const gauges = QUOTAS.map(([quota, label, show]) => {
    const [amount, limit] = [used[quota], quotas[quota]];
    const text = limit === null ? `${show(amount)}, no limit` : `${show(amount)} of ${show(limit)}`;
    return gauge(label, text, amount, limit ?? Number.POSITIVE_INFINITY);
  });
  return card(
    [name, revoked && badge("revoked")],
    `weight ${weight}`,
    h("div.gauges", {}, gauges),
    shares.length > 0 && h("p.note", {}, `Also reads ${shares.join(", ")}`),
  );
}
