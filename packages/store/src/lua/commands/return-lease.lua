-- A worker is done with a lease.
-- args    lease, isFinished (false if some item threw, and must be recovered), connection (its number at the take)

-- On a later connection this may be a replica that has the take and lacks the reports. Dropping the lease would then
-- leave its items held for good. Recovery passes over those that were reported.
local isSure = args.isFinished and args.connection == header.connection
if isSure then Leases.drop(args.lease) else Leases.recover(args.lease) end
