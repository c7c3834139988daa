/** A row of a view that opens a place. Its texts are plain strings, so nothing in them can become a link. */

import { Range, type ThemeIcon, TreeItem, Uri } from "vscode";
import type { Location } from "vscode-languageclient/node";

export function itemAt(
  { uri, range: { start } }: Location,
  label: string,
  detail: string,
  icon: ThemeIcon,
): TreeItem {
  const item = new TreeItem(label);
  const selection = new Range(start.line, start.character, start.line, start.character);
  item.description = detail;
  item.iconPath = icon;
  item.command = { title: "Open", command: "vscode.open", arguments: [Uri.parse(uri), { selection }] };
  return item;
}
