// Talking to the server, one request at a time, so that replies are shown in order.

let stopped = "The server has stopped.";
let identity = {}; // the data that this tab shows, and the tab's own name
let queue = Promise.resolve();

export async function open() {
  const setup = await call("open");
  identity = { data: setup.data, window: setup.window?.name, opened: setup.window?.opened };
  const again = setup.fixedPort ? "again" : `again with --port ${location.port}`;
  if (!setup.error) {
    stopped += setup.saved ? " Your earlier ratings are saved." : " Your ratings were not kept.";
    stopped += ` Start it ${again}, and this page comes back.`;
  }
  return setup;
}

// The reply, with `error` if something is wrong. `body` is a file, or anything to send as JSON.
export async function call(path, query = [], body = undefined) {
  const isFile = body instanceof Blob;
  const content = isFile ? await body.arrayBuffer().catch(() => null) : JSON.stringify(body);
  if (content === null) return { error: `Cannot read ${body.name}. If it is a folder, drop the file of ratings in it.` };
  const post = body && {
    method: "POST",
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: content,
  };
  const address = `/api/${path}?${new URLSearchParams([...Object.entries(identity), ...query])}`;
  try {
    return await (await fetch(address, post)).json();
  } catch {
    return { error: stopped, stopped: true };
  }
}

export const enqueue = (task) => (queue = queue.then(task, task));
