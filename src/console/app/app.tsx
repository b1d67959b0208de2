import { ApolloProvider } from "@apollo/client/react";
import { type ReactNode, useEffect, useState } from "react";
import { openSession, type Session, SessionContext, useConnection } from "../api/session.js";
import { Shell } from "./shell.js";
import { SignIn } from "./sign-in.js";
import { remembered } from "./storage.js";

/** For as long as the browser's tab lasts. */
const savedToken = remembered("sessionStorage", "token");

export function App(): ReactNode {
  const [session, setSession] = useState(() => openSession(savedToken.get()));
  const isRefused = useConnection(session).error?.code === "UNAUTHENTICATED";

  useEffect(() => {
    if (!isRefused) return;
    savedToken.set(undefined);
    session.link.close();
  }, [isRefused, session]);

  function signIn(token: string, accepted: Session): void {
    savedToken.set(token);
    setSession(accepted);
  }

  function signOut(): void {
    savedToken.set(undefined);
    // Nothing that the token let in stays in memory.
    location.reload();
  }

  if (isRefused) return <SignIn hadToken={session.identity.hasToken} onAccepted={signIn} />;
  return (
    <SessionContext value={session}>
      <ApolloProvider client={session.apollo}>
        <Shell onSignOut={signOut} />
      </ApolloProvider>
    </SessionContext>
  );
}
