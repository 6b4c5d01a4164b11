"""The Lua that Redis runs. Each script is atomic, and reads the time by Redis's clock alone.

A script takes one JSON argument, `args`. Whatever is damaged in its keys counts as absent.
"""

_COMMON = """
local args = cjson.decode(ARGV[1])
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local LEASE = 5  -- Seconds for which a process counts as alive after its last request.

for _, key in ipairs(KEYS) do
  local kind = redis.call('TYPE', key).ok
  if kind ~= 'hash' and kind ~= 'none' then redis.call('DEL', key) end
end

local function text(number) return string.format('%.17g', number) end

local function finite(given)
  local number = tonumber(given)
  if number and number - number == 0 then return number end
end

-- Renew this process's lease, with a note. Gives each live process's note, this one's first.
local function renew_lease(key, note)
  redis.call('HSET', key, args.replica, text(now + LEASE) .. ' ' .. note)
  redis.call('EXPIRE', key, 2 * LEASE)
  local notes, fields = {note}, redis.call('HGETALL', key)
  for i = 1, #fields, 2 do
    local ends, theirs = string.match(fields[i + 1], '^(%S+) (.*)$')
    ends = finite(ends)
    if not ends or ends < now or ends > now + 2 * LEASE then
      redis.call('HDEL', key, fields[i])
    elseif fields[i] ~= args.replica then
      notes[#notes + 1] = theirs
    end
  end
  return notes
end
"""

HEARTBEAT = _COMMON + "return {#renew_lease(KEYS[1], ''), text(now)}"
"""Gives the number of live processes, and the time. It writes, so a full Redis refuses it."""

RATE = (
    _COMMON
    + """
local bucket, replicas = KEYS[1], #renew_lease(KEYS[2], '')
local stored = redis.call('HMGET', bucket, 'level', 'filled', 'taken')
local gained = math.max(now - (finite(stored[2]) or now), 0) * args.per_second
local level = math.min((finite(stored[1]) or 0) + gained - args.extra, args.burst)
local taken = finite(stored[3]) or 0
local ticket = math.min(finite(args.ticket) or taken, taken)
level, taken = level - args.amount, taken + args.amount
redis.call('HSET', bucket, 'level', text(level), 'filled', text(now), 'taken', text(taken))
redis.call('EXPIRE', bucket, math.ceil(math.min(math.max(-level, 0) / args.per_second, 1e6)) + 60)
return {replicas, text(level), text(ticket), text(-(level + (taken - ticket)) / args.per_second)}
"""
)
"""A token bucket with a queue. `amount` is taken at once, for a ticket that is due when all that
was taken before it has been paid off. Gives the number of processes, the level, the ticket and the
seconds until it is due.
"""

SPEND = (
    _COMMON
    + """
local account, holders = KEYS[1], KEYS[2]
redis.call('HSET', account, 'name', args.name)
local stored = redis.call('HMGET', account, 'reset', 'total')
local reset, total = finite(stored[1]) or 0, finite(stored[2])
local recount = args.recount or not total or args.reset > reset
reset, total = math.max(reset, args.reset), total or 0

local function counts(counter)
  return (tonumber(string.match(counter, '^(%d+)%-%x+$')) or -1) >= reset
end
local function amount(given) return tonumber(string.match(given or '', '^%d+$')) or 0 end

for counter, spent in pairs(args.counters) do
  local before = amount(redis.call('HGET', account, counter))
  if counts(counter) and spent > before then
    redis.call('HSET', account, counter, text(spent))
    total = total + spent - before
  end
end

local counters = {}
local function include(counter, spent)
  if spent > 0 then counters[#counters + 1] = {counter, spent} end
end
if recount then
  total = 0
  local fields = redis.call('HGETALL', account)
  for i = 1, #fields, 2 do
    if counts(fields[i]) then
      total = total + amount(fields[i + 1])
      include(fields[i], amount(fields[i + 1]))
    elseif fields[i] ~= 'name' then
      redis.call('HDEL', account, fields[i])
    end
  end
end
redis.call('HSET', account, 'reset', text(reset), 'total', text(total))

local held, notes = 0, renew_lease(holders, text(args.held) .. ' ' .. args.counter)
for _, note in ipairs(notes) do
  local theirs, counter = string.match(note, '^(%S+) (%S+)$')
  held = held + (finite(theirs) or 0)
  if counter and counts(counter) then
    include(counter, amount(redis.call('HGET', account, counter)))
  end
end

-- If Redis has lost its data, the process's own total is the larger one.
local spent = math.max(total, args.reset == reset and args.total or 0)
local granted = finite(args.wanted) and spent + held < args.cap
if granted then renew_lease(holders, text(args.held + args.wanted) .. ' ' .. args.counter) end
return {granted and 1 or 0, #notes, reset, total, counters}
"""
)
"""Merges a process's spending record into the account, records what it holds, and holds `wanted`
more if the cap allows. Gives whether it did, the number of processes, the time of the last reset,
the total, and the counters of the live processes (with `recount`, of all).
"""
