// Bringing an export: its first rows with the columns that were chosen, and the button that starts.

const main = element("div", { class: "screen" });
const MOST_BYTES = Number(document.body.dataset.mostBytes);
const ENCODINGS = [
  ["", "UTF-8"],
  ["cp1252", "Western (Windows)"],
  ["cp1250", "Central European"],
  ["cp1251", "Cyrillic"],
  ["gb18030", "Chinese, simplified"],
  ["big5", "Chinese, traditional"],
  ["cp932", "Japanese"],
  ["cp949", "Korean"],
  ["cp1256", "Arabic"],
  ["cp1254", "Turkish"],
  ["cp1253", "Greek"],
  ["utf-16", "UTF-16"],
];
const FORMATS = [
  ["", "Tell from its name"],
  ["csv", "CSV"],
  ["tsv", "Tab-separated"],
  ["excel", "Excel"],
  ["jsonl", "JSON"],
  ["parquet", "Parquet"],
  ["text", "One review a line"],
];

let leaveScreen = () => {};

function dropZone(title) {
  const input = element("input", {
    type: "file",
    class: "unseen",
    onchange: attempt(() => input.files[0] && bring(input.files[0]).finally(() => (input.value = ""))),
  });
  const kinds = `CSV, Excel, JSON, Parquet or text, up to ${MOST_BYTES / 1e6} MB. It stays on this computer.`;
  return element(
    "label",
    { class: "drop" },
    input,
    element("b", {}, title),
    span("", "Drop a file here, or ", span("link", "choose one")),
    element("small", {}, kinds),
  );
}

addEventListener(
  "dragover",
  (event) =>
    event.dataTransfer.types.includes("Files") && (event.preventDefault(), document.body.classList.add("dropping")),
);
addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
addEventListener(
  "drop",
  attempt(async (event) => {
    const { files } = event.dataTransfer;
    document.body.classList.remove("dropping");
    if (!files.length) return;
    event.preventDefault();
    if (files.length > 1)
      throw new Error("Bring one file at a time. The others can be added to its project afterwards.");
    await bring(files[0]);
  }),
);

async function bring(file) {
  if (file.size > MOST_BYTES)
    throw new Error(`${file.name} is over the limit of ${MOST_BYTES / 1e6} MB. Bring it in parts.`);
  tell(`Opening ${file.name}…`);
  const upload = await post("upload", { name: file.name }, file);
  addEventListener("pagehide", () => navigator.sendBeacon(addressOf("/api/drop_upload", { upload })));
  const choices = { text_columns: [], by: [] };
  const kept = project && (await post("columns")); // How the project reads its columns.
  const name = element("input", { value: file.name.replace(/\.[^.]*$/, ""), maxlength: 100 });
  const [form, rare, rows] = [block(""), block("fields"), block("rows")];
  const further = element("details", {}, element("summary", {}, "How the file is read"), rare);
  let [shown, asked] = [null, 0];

  const set = attempt(async (changes) => {
    const number = ++asked;
    start.disabled = true;
    const answer = await post("preview", { upload }, Object.assign(choices, changes));
    if (number !== asked) return;
    const isFirst = !shown || shown.error;
    shown = answer;
    if (isFirst && !project && !changes.by && !choices.by.length)
      choices.by = (shown.groupCandidates ?? []).slice(0, 1);
    draw();
  });
  const reread = (changes) => set({ text_columns: [], by: [], rating: null, date: null, ...changes });

  function draw() {
    const { columns, text, error } = shown;
    const others = columns.filter((column) => !text.includes(column));
    const toggle = (column, on) =>
      set({
        text_columns: columns.filter((each) => (each === column ? on : text.includes(each))),
        by: choices.by.filter((each) => each !== column),
      });
    const { rating, date, choices: chosen = choices } = kept ?? shown;
    const roles = new Map([
      ...chosen.by.map((column) => [column, "Compare by"]),
      [rating?.column, "Rating"],
      [date?.column, "Date"],
      ...text.map((column) => [column, "Review"]),
    ]);
    const roleOf = (column) => roles.get(column) ?? "";
    const lacking = kept && columns.length ? [...roles.keys()].filter((each) => each && !columns.includes(each)) : [];
    const order = [...columns.keys()].sort((a, b) => !roleOf(columns[a]) - !roleOf(columns[b]));
    const named = (at) => (text.includes(columns[at]) ? "chosen long" : roleOf(columns[at]) ? "chosen" : null);
    const head = order.map((at) =>
      element(
        "th",
        { scope: "col", class: named(at) },
        element("small", {}, roleOf(columns[at])),
        isolated(columns[at]),
      ),
    );
    const body = shown.rows.map((row) =>
      element(
        "tr",
        {},
        order.map((at) => element("td", { class: named(at) }, element("div", { dir: "auto" }, row[at]))),
      ),
    );
    refill(
      rows,
      columns.length > 0 &&
        element(
          "table",
          { "aria-label": "The first rows" },
          element("thead", {}, element("tr", {}, head)),
          element("tbody", {}, body),
        ),
    );
    redraw(
      form,
      error && element("p", { class: "notice failed", role: "alert" }, error),
      [...shown.notes, ...(project ? [] : (shown.doubts ?? []))].map((words) => notice(words)),
      lacking.map((column) =>
        notice(
          `The project uses a column “${column}”, which this file lacks. To fill it, give a column of the file that name.`,
        ),
      ),
      columns.length > 0 &&
        element(
          "fieldset",
          {},
          element("legend", {}, "What customers wrote"),
          columns.map((column) =>
            keyed(
              `text ${column}`,
              tick(text.includes(column), (on) => toggle(column, on), isolated(column)),
            ),
          ),
        ),
      columns.length > 0 && !project && columnFields(shown, choices, others, set),
    );
    further.open ||= Boolean(error || shown.notes.length || shown.doubts?.length);
    start.disabled = Boolean(error);
  }

  const start = act(
    project ? "Add its new reviews" : "Start",
    async () => {
      start.disabled = true;
      try {
        const brought = await post(
          "bring",
          { upload, project: project ?? name.value, is_new: !project },
          { ...choices, text_columns: shown.text },
        );
        if (project)
          sessionStorage.said = `${whole(brought.new)} of the export's ${counted(brought.rows, "row")} ${brought.new === 1 ? "was" : "were"} new.`;
        location.assign(screenAddress(null, brought.project));
      } finally {
        start.disabled = false;
      }
    },
    "primary",
  );

  refill(
    rare,
    field(
      "Characters",
      choice(ENCODINGS, "", (encoding) => reread({ encoding: encoding || null })),
      "--encoding",
    ),
    field(
      "Format",
      choice(FORMATS, "", (format) => reread({ format: format || null })),
      "--format",
    ),
    field(
      "Sheet",
      typed("", (sheet) => reread({ sheet: sheet || null })),
      "--sheet",
    ),
    field(
      "Rows to skip under the header",
      typed("", (rows) => set({ skip_rows: Number(rows) }), { type: "number", min: 0 }),
      "--skip_rows",
    ),
    !project && rareColumnFields(choices, set),
  );
  await set({});
  if (!shown) return;
  tell();
  for (const open of document.querySelectorAll("dialog[open]")) open.close();
  leaveScreen();
  const about = project
    ? "Only reviews that the project lacks are added. They join the problems that you have."
    : "These columns look right. Change any that are not.";
  const foot = block(
    "start",
    !project && field("Name of the project", name),
    act("Cancel", () => location.reload()),
    start,
  );
  refill(
    main,
    element(
      "main",
      { class: "sheet" },
      element("h1", { dir: "auto" }, file.name),
      note(shown.error ? "It cannot be read as it is set now." : about),
      element("section", { "aria-label": "Columns" }, rows, form, further, foot),
    ),
  );
}
