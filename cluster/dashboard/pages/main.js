// Shows the page that the address names, and keeps it up to date.

import { ask } from "./api.js";
import { clusterPage } from "./cluster.js";
import { find, h, update } from "./dom.js";
import { filesPage } from "./files.js";
import { jobPage } from "./job/page.js";
import { jobsPage } from "./jobs.js";
import { note } from "./parts.js";
import { tenantsPage } from "./tenants.js";

const { connected, admin } = await ask("session");

/** @type {Record<string, Page>} */
const PAGES = {
  cluster: clusterPage,
  jobs: jobsPage("job"),
  job: jobPage("job"),
  files: filesPage,
  tenants: tenantsPage,
  runs: jobsPage("run"),
  run: jobPage("run"),
};

/** The first is the home page. */
const TABS = Object.entries({
  ...(admin && { cluster: "Cluster" }),
  ...(connected && { jobs: "Jobs", files: "Files", tenants: admin ? "Tenants" : "Quotas" }),
  runs: "Local runs",
});

function navigate() {
  const [wanted, ...query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(PAGES, wanted) ? wanted : TABS[0][0];
  const links = TABS.map(([tab, label]) =>
    h("a", { href: `#${tab}`, "aria-current": tab.startsWith(name) ? "page" : undefined }, label),
  );
  update(find("nav"), links);
  document.title = `${TABS.find(([tab]) => tab.startsWith(name))?.[1] ?? name} · mr`;

  const root = h("div.page");
  find("main").replaceChildren(root);
  scrollTo(0, 0);
  keepFresh(root, PAGES[name](root, new URLSearchParams(query.join("?"))));
}

/**
 * @param {HTMLElement} root
 * @param {ReturnType<Page>} refresh
 */
async function keepFresh(root, refresh) {
  /** @type {(pulse: string, trouble?: Error) => void} */
  const report = (pulse, trouble) => {
    if (!root.isConnected) return;
    update(find("#pulse"), pulse !== "final" && h(`span.pulse.${pulse}`, {}, pulse));
    const hint = trouble?.cause ? note(String(trouble.cause)) : null;
    update(find("#trouble"), trouble && h("p", {}, trouble.message, hint));
    root.classList.toggle("stale", pulse === "waiting" || Boolean(trouble));
  };
  report("final");
  for (let hasFailed = false; root.isConnected;) {
    const began = performance.now();
    const slow = setTimeout(() => hasFailed || report("waiting"), 3000);
    const outcome = await refresh().catch((/** @type {Error} */ error) => error);
    clearTimeout(slow);
    hasFailed = outcome instanceof Error;
    if (outcome instanceof Error) report("stale", outcome);
    else report(outcome);
    if (outcome === "final") return;

    // What costs more is asked for less often, and a hidden tab gets no frames, so it asks nothing.
    const pause = Math.min(5000, Math.max(1000, 5 * (performance.now() - began)));
    await new Promise((resume) => setTimeout(() => requestAnimationFrame(resume), pause));
  }
}

addEventListener("hashchange", navigate);
navigate();
