// The first screen: her projects, and where to drop an export.

const homeLink = () => element("a", { href: addressOf("/"), class: "brand" }, "gbm-mtl");

function confirmDeletion(name) {
  const words =
    "Its reviews, your corrections and any model that you taught on it are deleted from this computer. This cannot be undone.";
  const submit = () => post("delete", { project: name }).then(() => location.assign(addressOf("/")));
  dialog(`Delete “${name}”?`, paragraph("", words), { action: "Delete the project", submit, name: "danger" });
}

async function showHome() {
  document.body.append(element("header", { class: "top" }, homeLink()), main, toast);
  const { folder, projects } = await get("projects");
  const day = (seconds) =>
    new Date(1000 * seconds).toLocaleDateString("en-GB", { day: "numeric", month: "short", year: "numeric" });
  const row = ({ name, rows, changed, job, error }) =>
    item(
      "",
      element(
        "a",
        { href: screenAddress(null, name) },
        element("b", { dir: "auto" }, name),
        note(error ?? `${counted(rows, "row")} · changed ${day(changed)}`),
      ),
      job?.isRunning && span("tag", job.doing),
      act("Delete", () => confirmDeletion(name), "plain", { "aria-label": `Delete ${name}` }),
    );
  refill(
    main,
    element(
      "main",
      { class: "sheet narrow" },
      element("h1", {}, "What goes wrong, and for how many?"),
      paragraph(
        "lede",
        "Bring an export of reviews, tickets or survey answers. You get its problems in your customers' own words, to correct, check and share.",
      ),
      dropZone("Bring an export"),
      projects.length > 0 && card("Your projects", element("ul", { class: "projects" }, projects.map(row))),
      paragraph("note folder", "Projects are kept in ", isolated(folder)),
    ),
  );
}
