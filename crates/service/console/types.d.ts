// The API's types come from the service's own description: `npm run types`.
import type { Chart as ChartJs } from "chart.js";
import type { components, paths } from "./generated/api.js";

type Post<M extends Method> = paths[`/v1/${M}`]["post"];
type Json<T> = T extends { content: { "application/json": infer Body } } ? Body : never;
type Some<T> = T extends unknown[] ? T : T extends object ? { [K in keyof T]?: Some<T[K]> } : T;

declare global {
  const Chart: typeof ChartJs;

  type Api = components["schemas"];
  type Method = keyof paths extends `/v1/${infer Name}` ? Name : never;
  type Ask<M extends Method> = Some<Json<Post<M>["requestBody"]>>;
  type Answer<M extends Method> = Json<Post<M>["responses"][200]>;
  /** A problem or a solution. */
  type Values = Record<string, unknown>;

  /** Text is always text. Nothing, `false` and `""` add nothing. */
  type Child = Node | string | number | false | null | undefined | Child[];

  /** What a page is given. */
  interface Visit {
    about: Api["DescribeResponse"];
    /** The part of the address after the page's name. */
    subject: string;
    query: URLSearchParams;
    /** Aborted when the page is left. */
    signal: AbortSignal;
  }
}
