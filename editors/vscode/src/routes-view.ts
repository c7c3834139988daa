/** The Routes view. Labels and tooltips are plain strings, so nothing in them can become a link. */

import { EventEmitter, ThemeIcon, type TreeItem, TreeItemCollapsibleState, window } from "vscode";
import type { Location } from "vscode-languageclient/node";
import { itemAt } from "./tree-item";

export const ROUTES_VIEW = "crossguard.routes";
const ICONS = { guarded: "lock", anonymous: "globe", unknown: "question" };

interface Guard {
  symbol: string;
  requires: string;
  partial: boolean;
  location: Location;
}

interface Route {
  title: string;
  detail: string;
  access: keyof typeof ICONS;
  unseen: string[];
  location: Location;
  guards: Guard[];
}

export interface RouteList {
  routes: Route[];
  complete: boolean;
}

export class RoutesView {
  private readonly changes = new EventEmitter<void>();
  private readonly view = window.createTreeView<Route | Guard>(ROUTES_VIEW, {
    treeDataProvider: {
      onDidChangeTreeData: this.changes.event,
      getChildren: (parent) => (parent ? ("guards" in parent ? parent.guards : []) : this.load()),
      getTreeItem: (entry) => ("guards" in entry ? routeItem(entry) : guardItem(entry)),
    },
  });

  constructor(private readonly list: () => Promise<RouteList | undefined>) {}

  /** VS Code asks for the routes only while the view is in sight. */
  refresh(): void {
    this.changes.fire();
  }

  dispose(): void {
    this.view.dispose();
    this.changes.dispose();
  }

  private async load(): Promise<Route[]> {
    const list = await this.list();
    this.view.message = messageFor(list);
    return list?.routes ?? [];
  }
}

function messageFor(list: RouteList | undefined): string {
  if (!list) return "The Crossguard server is not running.";
  if (!list.complete) return "Routes are missing until the workspace is indexed.";
  return list.routes.length ? "" : "No route was found. Crossguard: Check the Set-up may say why.";
}

function routeItem(route: Route): TreeItem {
  const item = itemAt(route.location, route.title, route.detail, new ThemeIcon(ICONS[route.access]));
  item.tooltip = [route.title, route.detail, ...route.unseen.map((what) => `Not seen: ${what}`)].join("\n");
  if (route.guards.length) item.collapsibleState = TreeItemCollapsibleState.Collapsed;
  return item;
}

function guardItem({ location, symbol, requires, partial }: Guard): TreeItem {
  return itemAt(location, symbol, partial ? `${requires}, on some ways` : requires, new ThemeIcon("shield"));
}
