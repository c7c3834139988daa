/** The status bar item: what Crossguard is doing, and what it has spent today. */

import { StatusBarAlignment, ThemeColor, window } from "vscode";

/** The server's `crossguard/status`, and the states in which there is no server to send it. */
export interface Status {
  state: keyof typeof LOOKS;
  detail?: string | null;
  has_model?: boolean;
  spent?: number | null;
  budget?: number | null;
  spent_tokens?: number | null;
  token_budget?: number | null;
}

interface Look {
  icon: string;
  label?: string;
  needsAttention?: boolean;
  command?: string;
}

const LOOKS = {
  indexing: { icon: "sync~spin", label: "indexing" },
  idle: { icon: "shield" },
  reviewing: { icon: "sync~spin", label: "reviewing" },
  paused: { icon: "debug-pause", label: "paused" },
  "checks-only": { icon: "shield", label: "checks only" },
  halted: { icon: "warning", label: "model halted", needsAttention: true },
  starting: { icon: "sync~spin", label: "starting" },
  restricted: { icon: "workspace-untrusted", label: "off", command: "workbench.trust.manage" },
  missing: {
    icon: "warning",
    label: "not found",
    needsAttention: true,
    command: "crossguard.action.restart",
  },
  stopped: { icon: "warning", label: "stopped", needsAttention: true },
} satisfies Record<string, Look>;

export class StatusBar {
  private readonly item = window.createStatusBarItem("status", StatusBarAlignment.Right);

  constructor(private readonly menuCommand: string) {
    this.item.name = "Crossguard";
  }

  show(status: Status): void {
    const { state, detail } = status;
    // A later server may know more states.
    const look: Look = LOOKS[state] ?? { icon: "shield", label: state };
    const spending = spendingOf(status);
    const summary = [look.label, spending].filter(Boolean).join(", ");
    this.item.text = `$(${look.icon}) Crossguard${summary ? `: ${summary}` : ""}`;
    this.item.tooltip = [detail, spending && `Spent today: ${spending}.`].filter(Boolean).join("\n");
    this.item.backgroundColor = look.needsAttention
      ? new ThemeColor("statusBarItem.warningBackground")
      : undefined;
    this.item.command = look.command ?? this.menuCommand;
    this.item.show();
  }

  dispose(): void {
    this.item.dispose();
  }
}

function spendingOf({ state, spent, budget, spent_tokens, token_budget }: Status): string | undefined {
  const countsTokens = typeof token_budget === "number";
  const [used, cap] = countsTokens ? [spent_tokens, token_budget] : [spent, budget];
  if (used == null || cap == null || (used === 0 && state === "checks-only")) return undefined;
  return countsTokens ? `${tokens(used)} of ${tokens(cap)} tokens` : `${dollars(used)} of ${dollars(cap)}`;
}

function tokens(count: number): string {
  return count.toLocaleString("en-US", { notation: "compact" });
}

function dollars(amount: number): string {
  return amount > 0 && amount < 0.005 ? "<$0.01" : `$${amount.toFixed(2)}`;
}
