// A prediction as a command for a POSIX shell.

import { address } from "../http.js";
import { currentKey } from "../key.js";
import { h } from "../ui/dom.js";
import { card, toast } from "../ui/parts.js";

// Control and formatting characters would act on a terminal, or hide part of the command.
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

const jsonEscape = (character) =>
  character
    .split("")
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .join("");

function command(path, body) {
  return [
    `curl ${shellWord(address(path))}`,
    currentKey() && '-H "Authorization: Bearer $WAGWALSH_API_KEY"',
    "-H 'Content-Type: application/json'",
    `--data-raw ${shellWord(JSON.stringify(body).replace(INVISIBLE, jsonEscape))}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

export function curlCard(path, body) {
  const code = h(
    "pre",
    { role: "group", tabIndex: 0, "aria-label": "curl command" },
    command(path, body),
  );
  async function copy() {
    try {
      await navigator.clipboard.writeText(code.textContent);
      toast("Copied the command.");
    } catch {
      // Browsers open the clipboard only to HTTPS and localhost.
      getSelection().selectAllChildren(code);
      toast("The command is selected. Copy it with the keyboard.");
    }
  }
  const hint =
    currentKey() && "Set WAGWALSH_API_KEY in your shell first. The key is never shown here.";
  const tools = h("button.small", { type: "button", onclick: copy }, "Copy");
  return card({ title: "The same call with curl", hint, tools }, code);
}
