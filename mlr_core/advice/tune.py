class T:
    widest=70; bending=8; dfs=(2,3,5,8); bends=True; gates=4; absent=12; pairs=24; side=0.4; screen=2
    alt=1.0; df=1.0; trifle=0.004; tdf=0.0002; swap=0.5; lev=0.9; hope=0.4
    line=(0,0.3); log=(0.5,0.3); curve=(0.5,0.5); category=(0,0.5); step=(5,1); bend=(3,1); group=(1,1); pair=(2,2); other=(0,0)
    lazy=0.6; stage=0; race=5; turns=5; se=1.0; opt=1; plainscale=6
