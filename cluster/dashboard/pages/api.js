// Asks `mr ui`, which asks the cluster.

/**
 * @template {keyof Topics} Topic
 * @param {Topic} topic
 * @param {Record<string, string>} query
 * @returns {Promise<Topics[Topic]>}
 */
export async function ask(topic, query = {}) {
  const response = await fetch(`api/${topic}?${new URLSearchParams(query)}`).catch(() => {
    throw new Error("mr ui has stopped", { cause: "start it again, and open its new link" });
  });
  if (response.ok) return response.json();
  if (response.status === 403) throw new Error(await response.text());
  const { message, hint } = await response.json();
  throw new Error(message, { cause: hint });
}
