// A project's bar, and which of its screens is shown.

const SCREENS = [
  [null, "Report"],
  ["check", "Check the counts"],
  ["teach", "Teach it"],
];
const DOWNLOADS = [
  ["html", "The report", "One page to send, which opens in any browser"],
  ["xlsx", "The workbook", "For Excel"],
  ["json", "The figures", "JSON, for a program"],
  ["yaml", "The topics", "YAML, to group another export alike"],
];

const undoing = {
  undo: act("Undo", () => travel("undo"), null, { disabled: "" }),
  redo: act("Redo", () => travel("redo"), null, { disabled: "" }),
};

function setState(given) {
  state = given;
  for (const [to, control] of Object.entries(undoing))
    Object.assign(control, { disabled: !state[to], title: state[to] ?? "" });
}

let travelling = Promise.resolve();

/** One step after another, however fast she presses. */
function travel(to) {
  const step = async () => {
    const name = state?.[to];
    if (!name) return;
    const answer = await post("history", { to, with_findings: Boolean(report) });
    report ? showVersion(answer) : (setState(answer.state), await catchUp());
    tell(`${capital(to)}ne: ${name}`, to === "undo" && act("Redo", () => travel("redo")));
  };
  return (travelling = travelling.then(step, step));
}

async function download(format) {
  tell("Preparing the download…");
  const href = URL.createObjectURL(await get("download", { format }));
  element("a", { href, download: `${project}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  tell();
}

function menu(title, entries, name) {
  const row = ([text, hint, work]) => act([text, element("small", {}, hint)], () => ((node.open = false), work()));
  const node = element(
    "details",
    { class: "menu" },
    element("summary", { class: name }, title),
    block("", entries.map(row)),
  );
  addEventListener("click", ({ target }) => node.contains(target) || (node.open = false));
  node.addEventListener("keydown", (event) => event.key === "Escape" && (node.open = false));
  return node;
}

function projectBar() {
  const tab = ([screen, title]) =>
    element("a", { href: screenAddress(screen), "aria-current": screen === here.get("screen") && "page" }, title);
  const managing = [
    [
      "Add a later export",
      "Only its new reviews are added",
      () => dialog("Add a later export", dropZone("Bring the export")),
    ],
    ["Rating, date and groups", "Choose other columns", changeColumns],
    ["Delete the project", "With all its text", () => confirmDeletion(project)],
  ];
  const sharing = DOWNLOADS.map(([format, text, hint]) => [text, hint, () => download(format)]);
  const tools = block(
    "tools",
    undoing.undo,
    undoing.redo,
    menu("Project", managing),
    menu("Download", sharing, "primary"),
  );
  return element(
    "header",
    { class: "top" },
    homeLink(),
    element("nav", { "aria-label": "Screens" }, SCREENS.map(tab)),
    tools,
  );
}

/** A project whose reading was stopped, or that a command made. */
function showUnfinished(job) {
  const start = (path) => () => post(path).then(() => location.reload());
  const words = state.waiting
    ? `${counted(state.waiting, "review")} are still to be read.`
    : "Its reviews are read, and their problems are still to be found.";
  const controls = [
    act("Go on", start("read"), "primary"),
    state.waiting > 0 &&
      state.reviews > 0 &&
      act(`Report on the ${whole(state.reviews)} that are read`, start("group")),
  ];
  refill(
    main,
    element(
      "main",
      { class: "sheet narrow" },
      element("h1", { dir: "auto" }, project),
      job?.error && element("p", { class: "notice failed", role: "alert" }, job.error),
      card("This was stopped before the end", note(words), block("actions", controls)),
    ),
  );
}

async function showProject() {
  document.title = `${project} · gbm-mtl`;
  const bar = projectBar();
  document.body.append(bar, main, toast);
  refill(main, paragraph("empty loading", "Opening the project…"));
  let job = await get("job");
  const mayStart = !(job?.isRunning || job?.isCancelled || job?.error);
  if (job?.kind === "read" && job.isRunning) {
    const holder = block("");
    bar.classList.add("waiting");
    refill(main, element("main", { class: "sheet narrow" }, element("h1", { dir: "auto" }, project), holder));
    job = await watch(holder, "You can close this tab and come back.");
    if (!holder.isConnected) return null;
    bar.classList.remove("waiting");
    refill(main, paragraph("empty loading", "Opening the project…"));
  }
  const screen = here.get("screen");
  const answer = screen ? { state: await get("state") } : await get("page");
  setState(answer.state);
  if (!state.isGrouped && !state.waiting && mayStart) return post("read").then(() => location.reload());
  if (!state.isGrouped || (state.waiting && !state.reviews)) return showUnfinished(job);
  if (!state.reviews)
    throw new Error(
      "There is no review to report on: every row is empty, no answer, or in a language that the model does not know.",
    );
  if (screen && !state.findsStatements)
    throw new Error("This project's model finds no statements, so there are none to check or to teach.");

  addEventListener(
    "keydown",
    attempt(async (event) => {
      if (
        !(event.ctrlKey || event.metaKey) ||
        event.key.toLowerCase() !== "z" ||
        isTyping(event) ||
        document.querySelector("dialog[open]")
      )
        return;
      event.preventDefault();
      await travel(event.shiftKey ? "redo" : "undo");
    }),
  );
  addEventListener(
    "focus",
    attempt(
      async () => document.querySelector("dialog[open]") || (await get("state")).version === state.version || catchUp(),
    ),
  );
  if (job?.kind === "read" && job.error) tell(job.error, [], true);
  else tell(sessionStorage.said);
  delete sessionStorage.said;
  // The first search for like statements would otherwise wait for the encoder to load.
  if (state.findsStatements && screen !== "teach")
    setTimeout(() => post("like", {}, { examples: ["Ready"] }).catch(() => {}), 1000);
  return screen === "check" ? showChecking() : screen === "teach" ? showTeaching() : showReport(answer);
}

(project ? showProject() : showHome()).catch((error) =>
  refill(
    main,
    element("main", { class: "sheet narrow" }, element("p", { class: "notice failed", role: "alert" }, error.message)),
  ),
);
