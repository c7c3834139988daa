/** Shows a report beside the code. It is plain text, so nothing in it can become a link to a command. */

import { EventEmitter, languages, Uri, ViewColumn, window, workspace } from "vscode";

const SCHEME = "crossguard";
/** It has no grammar. package.json gives it word wrap and takes the line numbers away. */
const LANGUAGE = "crossguard-report";

export class Reports {
  private readonly texts = new Map<string, string>();
  private readonly changes = new EventEmitter<Uri>();
  private readonly provider = workspace.registerTextDocumentContentProvider(SCHEME, {
    onDidChange: this.changes.event,
    provideTextDocumentContent: (uri) => this.texts.get(uri.path) ?? "",
  });

  async show(title: string, text: string): Promise<void> {
    const uri = this.update(title, text);
    const document = await languages.setTextDocumentLanguage(await workspace.openTextDocument(uri), LANGUAGE);
    await window.showTextDocument(document, { viewColumn: ViewColumn.Beside, preserveFocus: true });
  }

  update(title: string, text: string): Uri {
    const uri = Uri.from({ scheme: SCHEME, path: title });
    this.texts.set(uri.path, text);
    this.changes.fire(uri);
    return uri;
  }

  isOpen(title: string): boolean {
    return workspace.textDocuments.some(({ uri }) => uri.scheme === SCHEME && uri.path === title);
  }

  dispose(): void {
    this.provider.dispose();
    this.changes.dispose();
  }
}
