import type { ReactNode } from "react";
import { useSession } from "../api/session.js";
import { hrefOf } from "../app/route.js";
import { CopyButton } from "../ui/copy-button.js";
import { Card } from "../ui/layout.js";

export function FirstMessage(): ReactNode {
  const url = new URL("events?topic=orders.created", location.href).href;
  const command = [
    `curl '${url.replaceAll("'", "%27")}'`,
    ...(useSession().identity.hasToken ? ['-H "Authorization: Bearer $TAILWATER_TOKEN"'] : []),
    `-H 'Content-Type: application/json' -d '{"total": 42}'`,
  ].join(" \\\n  ");
  return (
    <Card title="Publish your first message" className="welcome">
      <div className="body">
        <p>This broker is empty. Topics need no setting up: publish to a name, and it exists.</p>
        <pre className="code">{command}</pre>
        <div className="buttons">
          <a className="button primary" href={hrefOf("tail", { publish: "orders.created" })}>
            Publish from here
          </a>
          <CopyButton text={command} what="command" />
        </div>
      </div>
    </Card>
  );
}
