-- The ledger. ARGV[1] names one of `operations`, and ARGV[2] is its arguments as JSON.
--
-- Keys, after the prefix:
--   <owner>/<kind>/<id>      hash: the record of an image, a job or a batch
--   <owner>/<kind>           those records, by age; <batch>/jobs and <batch>/fits likewise
--   <job>/followers          jobs that start when this one has ended
--   queue:<lane>[:…]         owners, then each one's batches, then each batch's jobs
--   leases, expiry, workers  members by deadline
--   last-beat                when any worker last renewed its leases
--   held:<worker>            the job that each of a worker's processes took
--   depth, backlog, stats    counters: runnable jobs by lane, queued jobs by owner, and history

local LEASE_SECONDS, PRESENCE_SECONDS, MOST_TICKETS, MOST_CRASHES, MOST_EXPIRED = 8, 3, 64, 3, 200
local LANES = { 'waiting', 'background' }
local LIVE = { queued = true, running = true }

local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6

local function call(command, key, ...) return redis.call(command, 'texseg:' .. key, ...) end
local function tick() return call('INCR', 'ticks') end
local function owner_of(ref) return ref:match('^[^/]+') end
local function count(key, field) return tonumber(call('HGET', key, field) or 0) end

local function read(ref)
  local flat, record = call('HGETALL', ref), {}
  for i = 1, #flat, 2 do record[flat[i]] = flat[i + 1] end
  return record.ref and record
end

local function is_live(record)
  return LIVE[record.status] or (record.queued or 0) + (record.running or 0) > 0
end

-- A batch's jobs have no `keep`: they go when it does.
local function keep(ref)
  local seconds = call('HGET', ref, 'keep')
  if seconds then
    call('HSET', ref, 'expires', now + seconds)
    call('ZADD', 'expiry', now + seconds, ref)
  end
end

local function members(batch)
  local refs = call('ZRANGE', batch .. '/jobs', 0, -1)
  for _, fit in ipairs(call('ZRANGE', batch .. '/fits', 0, -1)) do refs[#refs + 1] = fit end
  return refs
end

-- The queue: owners take turns, and so do an owner's batches, so that nothing large starves anything small.

local function path_in_queue(job)
  local lane = 'queue:' .. job.lane
  local owner = lane .. ':' .. owner_of(job.ref)
  return { lane, owner, owner .. ':' .. (job.batch or ''), job.ref }
end

local function enqueue(job)
  if job.after and LIVE[call('HGET', job.after, 'status')] then
    return call('SADD', job.after .. '/followers', job.ref)
  end
  local path, turn = path_in_queue(job), tick()
  for level = 1, 2 do call('ZADD', path[level], 'NX', turn, path[level + 1]) end
  call('HINCRBY', 'depth', job.lane, call('ZADD', path[3], job.order, job.ref))
end

local function dequeue(job)
  local path = path_in_queue(job)
  if call('ZREM', path[3], job.ref) == 0 then return end
  call('HINCRBY', 'depth', job.lane, -1)
  for level = 2, 1, -1 do
    if call('EXISTS', path[level + 1]) == 0 then call('ZREM', path[level], path[level + 1]) end
  end
end

local function take_turn(lane)
  local member = 'queue:' .. lane
  for level = 1, 3 do
    local key = member
    member = call('ZRANGE', key, 0, 0)[1]
    if not member then return nil end
    if level < 3 then call('ZADD', key, tick(), member) end
  end
  return read(member)
end

-- A ticket wakes one process, which then works until its lane is empty.
local function tickets_wanted(lane)
  return math.max(0, math.min(count('depth', lane), MOST_TICKETS) - call('LLEN', 'tickets:' .. lane))
end

-- A job's life. Every change of status goes through `move`, which keeps all the counts and sets true.

local function observe(histogram, seconds)
  local bucket = math.ceil(math.log(math.max(1000 * seconds, 1)) / math.log(4))
  call('HINCRBY', 'stats', histogram .. ' ' .. bucket, 1)
  call('HINCRBYFLOAT', 'stats', histogram .. ' sum', seconds)
end

local function tally(job, change)
  if job.status == 'queued' then call('HINCRBY', 'backlog', owner_of(job.ref), change) end
  if job.batch and job.index == job.batch .. '/jobs' then call('HINCRBY', job.batch, job.status, change) end
end

local function announce_end(job)
  call('HSET', job.ref, 'ended', now)
  call('HINCRBY', 'stats', 'ended ' .. job.algorithm .. ' ' .. job.status, 1)
  keep(job.ref)
  for _, ref in ipairs(call('SMEMBERS', job.ref .. '/followers')) do
    local follower = read(ref)
    if follower and follower.status == 'queued' then enqueue(follower) end
  end
  call('DEL', job.ref .. '/followers')
  call('PUBLISH', 'ended', job.ref)
  if job.batch and not is_live(read(job.batch)) then
    keep(job.batch)
    call('PUBLISH', 'ended', job.batch)
  end
end

local function move(job, status)
  if job.status then tally(job, -1) end
  if job.status == 'queued' then dequeue(job) end
  if job.status == 'running' then call('ZREM', 'leases', job.ref) end
  job.status = status
  call('HSET', job.ref, 'status', status)
  tally(job, 1)
  if status == 'queued' then
    call('HDEL', job.ref, 'holder', 'progress', 'started', 'ended', 'error')
    enqueue(job)
  elseif status == 'running' then
    call('ZADD', 'leases', now + LEASE_SECONDS, job.ref)
  else
    announce_end(job)
  end
end

-- The job, if this process is still the one that may end it. Its lease may have passed to another.
local function held_job(worker, pid, ref)
  local job = ref and read(ref)
  return job and job.status == 'running' and job.holder == worker .. ' ' .. pid and job
end

local function cancel(ref, statuses)
  for _, member in ipairs(members(ref)) do cancel(member, statuses) end
  local job = read(ref)
  if job and statuses[job.status] then move(job, 'cancelled') end
end

local function remove(ref, removed)
  cancel(ref, LIVE)
  local record = read(ref)
  if not record then return removed end
  for _, member in ipairs(members(ref)) do remove(member, removed) end
  if record.status then tally(record, -1) end
  for needed in (record.needs or ''):gmatch('%S+') do
    if call('EXISTS', needed) == 1 then call('HINCRBY', needed, 'users', -1) end
  end
  if record.index then call('ZREM', record.index, ref) end
  call('ZREM', 'expiry', ref)
  call('DEL', ref)
  removed[#removed + 1] = ref
  return removed
end

local function insert(record)
  record.order, record.created = tick(), now
  local flat = {}
  for field, value in pairs(record) do
    flat[#flat + 1], flat[#flat + 2] = field, value
  end
  call('HSET', record.ref, unpack(flat))
  if record.index then call('ZADD', record.index, record.order, record.ref) end
  keep(record.ref)
  for needed in (record.needs or ''):gmatch('%S+') do
    if call('EXISTS', needed) == 1 then
      call('HINCRBY', needed, 'users', 1)
      keep(needed)
    end
  end
  if record.lane then move(record, 'queued') end
end

local operations = {}

-- For the API.

function operations.create(a)
  local first = a.records[1].ref
  if call('EXISTS', first) == 1 then return { 'created', first, 0 } end -- sent again, because its reply was lost
  local earlier = a.key and call('HMGET', a.key, 'ref', 'fingerprint') or {}
  if earlier[1] and call('EXISTS', earlier[1]) == 1 then
    return { earlier[2] == a.fingerprint and 'repeated' or 'mismatch', earlier[1], 0 }
  end
  if a.jobs > 0 and count('backlog', owner_of(first)) + a.jobs > a.most_queued then return { 'full', first, 0 } end
  for _, record in ipairs(a.records) do insert(record) end
  if a.key then
    call('HSET', a.key, 'ref', first, 'fingerprint', a.fingerprint)
    call('EXPIRE', a.key, math.ceil(a.records[1].keep))
  end
  return { 'created', first, a.jobs > 0 and tickets_wanted(a.records[#a.records].lane) or 0 }
end

function operations.list(a)
  local refs = a.newest_first and call('ZREVRANGEBYSCORE', a.index, '(' .. (a.after or 'inf'), 0, 'LIMIT', 0, a.limit)
    or call('ZRANGEBYSCORE', a.index, '(' .. (a.after or 0), 'inf', 'LIMIT', 0, a.limit)
  for i, ref in ipairs(refs) do refs[i] = call('HGETALL', ref) end
  return refs
end

function operations.amend(a)
  if call('EXISTS', a.ref) == 1 then call('HSET', a.ref, 'body', a.body) end
end

function operations.cancel(a) cancel(a.ref, a.only_queued and { queued = true } or LIVE) end

function operations.retry(a)
  local refs, again = members(a.ref), {}
  for i = #refs, 1, -1 do -- fits first, so that their followers wait for them
    local job = read(refs[i])
    if job.status == 'failed' or job.status == 'cancelled' then again[#again + 1] = job end
  end
  if count('backlog', owner_of(a.ref)) + #again > a.most_queued then return -1 end
  for _, job in ipairs(again) do
    call('HDEL', job.ref, 'crashes')
    move(job, 'queued')
  end
  return tickets_wanted('background')
end

function operations.remove(a) return remove(a.ref, {}) end

function operations.status()
  local workers = call('ZCOUNT', 'workers', now, 'inf')
  return { workers, call('ZCARD', 'leases'), call('HGETALL', 'depth'), call('HGETALL', 'stats') }
end

-- For workers.

function operations.claim(a)
  local held = 'held:' .. a.worker
  local forgotten = held_job(a.worker, a.pid, call('HGET', held, a.pid)) -- the reply to a claim can be lost
  if forgotten then move(forgotten, 'queued') end
  local job = take_turn(a.lane)
  if not job then return nil end
  move(job, 'running')
  call('HSET', job.ref, 'holder', a.worker .. ' ' .. a.pid, 'started', now)
  call('HSET', held, a.pid, job.ref)
  observe('wait ' .. a.lane, now - job.created)
  return call('HGETALL', job.ref)
end

function operations.report(a)
  if held_job(a.worker, a.pid, a.ref) then call('HSET', a.ref, 'progress', a.progress) end
end

-- End a process's hold on a job. 'crashed' is tried again, up to a point. Returns the job's status, if it exists.
function operations.release(a)
  if call('HGET', 'held:' .. a.worker, a.pid) == a.ref then call('HDEL', 'held:' .. a.worker, a.pid) end
  local job, status = held_job(a.worker, a.pid, a.ref), a.outcome
  if job then
    if status == 'crashed' then
      status = call('HINCRBY', a.ref, 'crashes', 1) < MOST_CRASHES and 'queued' or 'failed'
    end
    if status == 'failed' then call('HSET', a.ref, 'error', a.error) end
    if status ~= 'queued' then observe('run ' .. job.algorithm, now - job.started) end
    move(job, status)
  end
  return call('HGET', a.ref, 'status')
end

-- While Redis was away nobody could renew a lease, so after a silence every holder gets time to come back.
local function requeue_abandoned()
  local after_silence = now - tonumber(call('GET', 'last-beat') or 0) > PRESENCE_SECONDS
  call('SET', 'last-beat', now)
  for _, ref in ipairs(call('ZRANGEBYSCORE', 'leases', 0, now + (after_silence and PRESENCE_SECONDS or 0))) do
    local job = read(ref)
    if not job then
      call('ZREM', 'leases', ref)
    elseif after_silence then
      call('ZADD', 'leases', now + PRESENCE_SECONDS, ref)
    else
      move(job, 'queued')
    end
  end
end

function operations.beat(a)
  local held, holds, tickets = call('HGETALL', 'held:' .. a.worker), {}, {}
  for i = 1, #held, 2 do
    local job = held_job(a.worker, held[i], held[i + 1])
    if job then call('ZADD', 'leases', now + LEASE_SECONDS, job.ref) end
    holds[#holds + 1] = { held[i], held[i + 1], job and tostring(now - job.started) or false }
  end
  call('EXPIRE', 'held:' .. a.worker, 3600)
  requeue_abandoned()
  call('ZADD', 'workers', a.ready and now + PRESENCE_SECONDS or 0, a.worker)
  call('ZREMRANGEBYSCORE', 'workers', 0, now)
  for i, lane in ipairs(LANES) do tickets[i] = tickets_wanted(lane) end
  return { holds, tickets }
end

function operations.expire()
  local removed = {}
  for _, ref in ipairs(call('ZRANGEBYSCORE', 'expiry', 0, now, 'LIMIT', 0, MOST_EXPIRED)) do
    local record = read(ref)
    if not record then
      call('ZREM', 'expiry', ref)
    elseif is_live(record) or tonumber(record.users or 0) > 0 then
      call('ZADD', 'expiry', now + math.min(record.keep, 600), ref)
    elseif #remove(ref, removed) > MOST_EXPIRED then
      break
    end
  end
  return removed
end

return operations[ARGV[1]](cjson.decode(ARGV[2]))
