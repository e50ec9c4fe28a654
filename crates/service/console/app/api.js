// Calling the service, as whoever has signed in.

export class Failure extends Error {
  /**
   * @param {string} code a gRPC status code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** A token lasts as long as the tab, since tablets are shared. A name is no secret. */
export const session = {
  get token() {
    return sessionStorage.getItem("token") ?? "";
  },
  set token(token) {
    sessionStorage.setItem("token", token);
  },
  get name() {
    return localStorage.getItem("name") ?? "";
  },
  set name(name) {
    localStorage.setItem("name", name);
  },
};

/**
 * @template {Method} M
 * @param {M} method
 * @param {Ask<M>} request
 * @returns {Promise<Answer<M>>}
 */
export async function call(method, request) {
  const headers = new Headers({ "content-type": "application/json" });
  if (session.token) headers.set("authorization", `Bearer ${session.token}`);
  const name = new TextEncoder().encode(session.name);
  if (name.length) headers.set("precedent-caller-bin", btoa(String.fromCharCode(...name)));

  const body = JSON.stringify(request);
  const reply = await fetch(`v1/${method}`, { method: "POST", headers, body })
    .then((response) => response.json())
    .catch(() => {
      throw new Failure("UNAVAILABLE", "the service does not answer; check that it is running");
    });
  if (reply.error) throw new Failure(reply.error.code, reply.error.message);
  return reply;
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {"evaluate" | "admin"} role
 */
export function may(about, role) {
  return about.role === "admin" || about.role === role;
}
