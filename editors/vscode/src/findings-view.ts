/** The Findings view. The server has sorted the list, with the new and the grave first. */

import {
  commands,
  EventEmitter,
  type Memento,
  ThemeColor,
  ThemeIcon,
  TreeItem,
  TreeItemCollapsibleState,
  window,
} from "vscode";
import type { Location } from "vscode-languageclient/node";
import { itemAt } from "./tree-item";

export const FINDINGS_VIEW = "crossguard.findings";
const BY_ROUTE = "crossguard.findingsByRoute";
const NO_ROUTE = "No single route";
const ICONS = {
  error: new ThemeIcon("error", new ThemeColor("problemsErrorIcon.foreground")),
  warning: new ThemeIcon("warning", new ThemeColor("problemsWarningIcon.foreground")),
  information: new ThemeIcon("info", new ThemeColor("problemsInfoIcon.foreground")),
  hint: new ThemeIcon("light-bulb"),
};

interface Place {
  place: string;
  location: Location;
}

interface Finding extends Place {
  title: string;
  explanation: string;
  level: keyof typeof ICONS;
  reliability: string;
  standing: "open" | "existing" | "known";
  introduced: boolean | null;
  stale: boolean;
  calls: (Place & { route: string | null })[];
}

export interface FindingList {
  summary: string | null;
  running: boolean;
  findings: Finding[];
  unseen: { cause: string; places: (Place & { names: string })[] }[];
}

type Row = TreeItem & { children?: Row[] };

export class FindingsView {
  private readonly changes = new EventEmitter<void>();
  private readonly view = window.createTreeView<Row>(FINDINGS_VIEW, {
    treeDataProvider: {
      onDidChangeTreeData: this.changes.event,
      getChildren: (parent) => (parent ? parent.children : this.load()),
      getTreeItem: (row) => row,
    },
  });

  constructor(
    private readonly list: () => Promise<FindingList | undefined>,
    private readonly state: Memento,
  ) {
    void commands.executeCommand("setContext", BY_ROUTE, state.get(BY_ROUTE, false));
  }

  /** VS Code asks for the findings only while the view is in sight. */
  refresh(): void {
    this.changes.fire();
  }

  async show(): Promise<void> {
    await commands.executeCommand(`${FINDINGS_VIEW}.focus`);
  }

  async groupBy(key: "cause" | "route"): Promise<void> {
    await this.state.update(BY_ROUTE, key === "route");
    await commands.executeCommand("setContext", BY_ROUTE, key === "route");
    this.refresh();
  }

  dispose(): void {
    this.view.dispose();
    this.changes.dispose();
  }

  private async load(): Promise<Row[]> {
    const list = await this.list();
    this.view.message = messageFor(list);
    if (!list) return [];
    const rows = this.state.get(BY_ROUTE) ? byRoute(list.findings) : list.findings.map(causeRow);
    return [...rows, ...unseenRows(list.unseen)];
  }
}

function messageFor(list: FindingList | undefined): string {
  if (!list) return "The Crossguard server is not running.";
  if (list.running) return `The review is under way. ${list.summary ?? ""}`;
  return (
    list.summary ?? "These are the findings of the open files. Review the Workspace looks at every file."
  );
}

function findingRow(finding: Finding): Row {
  const { standing, introduced, reliability } = finding;
  const age = standing === "open" ? introduced && "new" : standing;
  const tags = [reliability !== "confirmed" && reliability, finding.stale && "stale", finding.place];
  const label = age ? `[${age}] ${finding.title}` : finding.title;
  const icon = standing === "open" ? ICONS[finding.level] : new ThemeIcon(ICONS[finding.level].id);
  const row = itemAt(finding.location, label, tags.filter(Boolean).join(" · "), icon);
  row.tooltip = [finding.title, finding.place, finding.explanation].join("\n");
  return row;
}

function causeRow(finding: Finding): Row {
  const calls = finding.calls
    .filter(({ route, place }) => route || place !== finding.place)
    .map(({ route, place, location }) =>
      itemAt(location, route ?? NO_ROUTE, place, new ThemeIcon("call-incoming")),
    );
  return holding(findingRow(finding), calls);
}

function byRoute(findings: Finding[]): Row[] {
  const groups = new Map<string, Row[]>();
  for (const finding of findings) {
    for (const route of new Set(finding.calls.map(({ route }) => route ?? NO_ROUTE))) {
      groups.set(route, [...(groups.get(route) ?? []), findingRow(finding)]);
    }
  }
  return [...groups].map(([route, rows]) =>
    holding(new TreeItem(route), rows, TreeItemCollapsibleState.Expanded),
  );
}

function unseenRows(unseen: FindingList["unseen"]): Row[] {
  const causes = unseen.map(({ cause, places }) => {
    const files = places.map(({ location, place, names }) => itemAt(location, place, names, ThemeIcon.File));
    return holding(new TreeItem(`(${places.length}) ${cause}`), files);
  });
  const top = new TreeItem("Not seen");
  top.iconPath = new ThemeIcon("eye-closed");
  return causes.length ? [holding(top, causes)] : [];
}

function holding(row: Row, children: Row[], state = TreeItemCollapsibleState.Collapsed): Row {
  return children.length ? Object.assign(row, { children, collapsibleState: state }) : row;
}
