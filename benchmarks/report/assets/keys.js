// Keys that work anywhere on the page, except while the user types.

/** Listens for `own` and for the other scripts' KEYS, and returns the list of them. */
function listenForKeys(own) {
  const entry = ([key, { about }]) => about && el("span", el("kbd", key), about);
  const help = folded("Keys (press ?)", () => el("p.keys", Object.entries({ ...own, ...KEYS }).map(entry)));
  own["?"] = {
    run() {
      help.open = !help.open;
      help.scrollIntoView({ block: "center" });
    },
  };
  document.addEventListener("keydown", (event) => {
    const action = KEYS[event.key] ?? own[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
    event.preventDefault();
    action.run(event);
  });
  return help;
}
