import type { RedisClientType } from "@redis/client";
import type { Backend, Counts, PackedRecord, Row } from "../../memory/backend.ts";
import { SHARED_PREFIX } from "../../turn/store.ts";

/** The format of a record's hash. */
const VERSION = "1";
/** Keys expire on such a mark, so a busy chain's ancestors are given more time only once in that long. */
const EXPIRY_STEP_MS = 30_000;

/** Begins the fields in which a shared record names its children. They may have gone since. */
const CHILD = "child:";

/** Gives the rows of the ids after the first two arguments: a prefix, and whether to go on to each one's ancestors. */
const ROWS = `
  local rows = {}
  for at = 3, #ARGV do
    local id = ARGV[at]
    while id ~= "" do
      local row = redis.call("HMGET", ARGV[1] .. id, "parent", "expires_at")
      if not row[2] then break end
      rows[#rows + 1] = { id, row[1], row[2], redis.call("HSTRLEN", ARGV[1] .. id, "json") }
      id = ARGV[2] == "ancestry" and row[1] or ""
    end
  end
  return rows`;

/** Takes a prefix and an id. */
const IS_WHOLE = `
  local id = ARGV[2]
  while id and id ~= "" do id = redis.call("HGET", ARGV[1] .. id, "parent") end
  return id and 1 or 0`;

/** The same. */
const ERASE_IF_CHILDLESS = `
  for _, field in ipairs(redis.call("HKEYS", ARGV[1] .. ARGV[2])) do
    local child = string.match(field, "^${CHILD}(.*)")
    if child and redis.call("EXISTS", ARGV[1] .. child) == 1 then return 0 end
  end
  redis.call("DEL", ARGV[1] .. ARGV[2])
  return 1`;

/** Gives the text of each id after the prefix, or "". */
const TEXTS = `
  local texts = {}
  for at = 2, #ARGV do
    local record = redis.call("HMGET", ARGV[1] .. ARGV[at], "version", "json")
    texts[at - 1] = record[1] == "${VERSION}" and record[2] or ""
  end
  return texts`;

/** After a prefix, the expiry and the time to erase, each three arguments are a record's id, parent and text. */
const INSERT = `
  if (ARGV[5] or "") ~= "" and redis.call("EXISTS", ARGV[1] .. ARGV[5]) == 0 then return 0 end
  for at = 4, #ARGV, 3 do
    local key, parent = ARGV[1] .. ARGV[at], ARGV[at + 1]
    if redis.call("EXISTS", key) == 0 then
      redis.call("HSET", key, "version", "${VERSION}", "parent", parent, "expires_at", ARGV[2], "json", ARGV[at + 2])
      redis.call("PEXPIREAT", key, ARGV[3])
      if string.find(parent, "^${SHARED_PREFIX}") and redis.call("EXISTS", ARGV[1] .. parent) == 1 then
        redis.call("HSET", ARGV[1] .. parent, "${CHILD}" .. ARGV[at], "")
      end
      while parent ~= "" and redis.call("PEXPIREAT", ARGV[1] .. parent, ARGV[3], "GT") == 1 do
        parent = redis.call("HGET", ARGV[1] .. parent, "parent")
      end
    end
  end
  return 1`;

/** One owner's keys in Valkey or Redis. A record is a hash, and the server itself erases it. */
export class Valkey implements Backend {
  readonly #client: RedisClientType;
  readonly #records: string;
  readonly #sums: string;
  readonly #entries: string;

  /** @param prefix The owner's. It is followed by the kind of key, so that no id can name another kind. */
  constructor(client: RedisClientType, prefix: string) {
    this.#client = client;
    this.#records = `${prefix}:record:`;
    this.#sums = `${prefix}:sums:`;
    this.#entries = `${prefix}:entries`;
  }

  rows(ids: string[]): Promise<Row[]> {
    return this.#rows("named", ids);
  }

  ancestry(id: string): Promise<Row[]> {
    return this.#rows("ancestry", [id]);
  }

  async isWhole(id: string): Promise<boolean> {
    return (await this.#client.eval(IS_WHOLE, { arguments: [this.#records, id] })) === 1;
  }

  async eraseIfChildless(id: string): Promise<boolean> {
    return (await this.#client.eval(ERASE_IF_CHILDLESS, { arguments: [this.#records, id] })) === 1;
  }

  async texts(ids: string[]): Promise<Map<string, string>> {
    const texts = (await this.#client.eval(TEXTS, { arguments: [this.#records, ...ids] })) as string[];
    return new Map(ids.flatMap((id, at) => (texts[at] ? [[id, texts[at]] as const] : [])));
  }

  async insert(records: PackedRecord[], expiresAt: number): Promise<boolean> {
    const times = [expiresAt, Math.ceil(expiresAt / EXPIRY_STEP_MS) * EXPIRY_STEP_MS].map(String);
    const fields = records.flatMap(({ id, parent, json }) => [id, parent ?? "", json]);
    return (await this.#client.eval(INSERT, { arguments: [this.#records, ...times, ...fields] })) === 1;
  }

  async erase(ids: string[]): Promise<void> {
    if (ids.length) await this.#client.del(ids.map((id) => this.#records + id));
  }

  async add(table: string, counts: Counts, expiresAt: number): Promise<void> {
    const commands = this.#client.multi();
    for (const [field, count] of Object.entries(counts)) commands.hIncrBy(this.#sums + table, field, count);
    await commands.pExpireAt(this.#sums + table, expiresAt).exec();
  }

  async sums(table: string): Promise<Counts> {
    const fields = Object.entries(await this.#client.hGetAll(this.#sums + table));
    return Object.fromEntries(fields.map(([field, count]) => [field, Number(count)]));
  }

  async append(entries: string[], most: number, expiresAt: number): Promise<void> {
    const key = this.#entries;
    await this.#client.multi().rPush(key, entries).lTrim(key, -most, -1).pExpireAt(key, expiresAt).exec();
  }

  entries(): Promise<string[]> {
    return this.#client.lRange(this.#entries, 0, -1);
  }

  async #rows(kind: "named" | "ancestry", ids: string[]): Promise<Row[]> {
    if (!ids.length) return [];
    const rows = await this.#client.eval(ROWS, { arguments: [this.#records, kind, ...ids] });
    return (rows as [string, string, string, number][]).map(([id, parent, expiresAt, bytes]) => ({
      id,
      parent: parent || null,
      expiresAt: Number(expiresAt),
      bytes,
    }));
  }
}
