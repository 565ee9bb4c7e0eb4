-- Asks for a new wake-up job, because the last wake-up was lost or its worker is leaving.
-- args    lane

local lane = Lanes.load(args.lane)
lane.wokenAt, lane.listener = nil, nil
Lanes.wake(args.lane)
