import { ApolloProvider } from "@apollo/client/react";
import { type ReactNode, useEffect, useState } from "react";
import { openSession, type Session, SessionContext, useConnection } from "../api/session.js";
import { Shell } from "./shell.js";
import { SignIn } from "./sign-in.js";
import { storedValue } from "./storage.js";

/** For as long as the browser's tab lasts. */
const savedToken = storedValue("sessionStorage", "token");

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
    // Reloading clears from memory all that was read with the token.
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
