import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { newFolder } from "../database.js";
import { findOnPath, requireTool } from "../tools.js";

/** The files of a new certificate for 127.0.0.1, which is its own authority. */
export function newCertificate(context, name = "test") {
  requireTool(context, "openssl", findOnPath("openssl"));
  const folder = newFolder();
  const [tlsCert, tlsKey] = ["cert.pem", "key.pem"].map((file) => join(folder, file));
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1`;
  execFileSync("openssl", [...request.split(" "), "-out", tlsCert, "-keyout", tlsKey], { stdio: "ignore" });
  return { tlsCert, tlsKey };
}
