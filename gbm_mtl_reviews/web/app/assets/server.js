// Talking to the app's server. The address holds the token, the project and the screen.

const here = new URLSearchParams(location.search);
const project = here.get("project");

let state; // What workspace.py says of the project, with the version that this page shows.
let catchUp = async () => {}; // Each screen's way to show a newer version.

const present = (values) => Object.entries(values).filter(([, value]) => value !== null && value !== undefined);
const addressOf = (path, values = {}) =>
  `${path}?${new URLSearchParams(present({ token: here.get("token"), ...values }))}`;
const screenAddress = (screen = null, name = project) => addressOf("/", { project: name, screen });

async function call(method, path, values = {}, body = undefined) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const request = {
    method,
    body: isJson ? JSON.stringify(body) : body,
    headers: isJson ? { "content-type": "application/json" } : {},
  };
  const answer = await fetch(addressOf(`/api/${path}`, { project, version: state?.version, ...values }), request).catch(
    () => {
      throw new Error("The app does not answer. Start gbm-mtl app again: all that you saved is kept.");
    },
  );
  if (answer.ok) return path === "download" ? answer.blob() : answer.json();
  const error = new Error(await answer.text());
  if (answer.status === 409) {
    for (const open of document.querySelectorAll("dialog[open]")) open.close();
    await catchUp();
  }
  throw error;
}

const get = (path, values) => call("GET", path, values);
const post = (path, values, body) => call("POST", path, values, body);
const entryOf = (wanted) => state.entries.find((each) => each.key === wanted);
const entriesOf = (label) => state.entries.filter((each) => each.label === label);

/** Shows the project's job in `node` until it ends, and returns it as it ended. */
async function watch(node, ...explanation) {
  const [title, bar, detail] = [element("h2", {}), block(""), note()];
  refill(
    node,
    element(
      "section",
      { class: "working", "aria-label": "Progress" },
      title,
      bar,
      detail,
      note(explanation),
      block(
        "actions",
        act("Cancel", () => post("cancel")),
      ),
    ),
  );
  let first;
  for (;;) {
    const job = await get("job");
    if (!job?.isRunning) return job;
    if (job.total) first ??= job;
    const left =
      job.total &&
      job.done > first.done &&
      ((job.total - job.done) * (job.seconds - first.seconds)) / (job.done - first.done);
    refill(bar, job.total > 0 && meter(job.done, job.total, job.doing));
    title.textContent = job.doing;
    const time =
      left > 0 ? ` · ${left < 60 ? "under a minute" : `about ${counted(Math.round(left / 60), "minute")}`} left` : "";
    const spent = `${Math.floor(job.seconds / 60)}:${`${job.seconds % 60}`.padStart(2, "0")} so far`;
    detail.textContent = job.total ? `${whole(job.done)} of ${whole(job.total)}${time || ` · ${spent}`}` : spent;
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
}
